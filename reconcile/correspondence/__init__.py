"""What passes between the desk and a partner. A person sends all of it: cxr sends nothing."""
