"""Whether a persona holds (Identity Persistence §6, §7, §11, §12.2)."""
