"""What every benchmark shares: options, the model, resumable records and figures."""
