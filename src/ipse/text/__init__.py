"""Reading text: sentences, language, dates, search terms, secrets, reasoning, hosts' markers."""
