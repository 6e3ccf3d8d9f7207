"""What an agreement says, and how a pack prints it. No Django."""
