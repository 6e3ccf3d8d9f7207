"""Every change to labels at the desk. Each takes who acts as `by`, and is audited."""
