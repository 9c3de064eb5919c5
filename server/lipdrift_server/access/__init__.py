"""Who may call the server, and what each call may do."""
