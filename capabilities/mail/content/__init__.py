"""What an incoming email says. None of this needs a database."""
