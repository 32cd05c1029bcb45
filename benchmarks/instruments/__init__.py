"""The instruments, against public data: voice, rules, stance and appraisal."""
