"""Month end across partners: its page, its report, and signing off several cycles at once."""
