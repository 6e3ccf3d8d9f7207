"""How the exchange went over any months, and an inspector's download."""
