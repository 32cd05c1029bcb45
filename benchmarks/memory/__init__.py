"""What an agent remembers, recalls and learns."""
