"""What `lipdrift recognize` and `lipdrift demo` do once their options are parsed."""
