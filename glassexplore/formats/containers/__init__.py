"""Binary files that hold one or more tables or arrays, each opened by a library."""
