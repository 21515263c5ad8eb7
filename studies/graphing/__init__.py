"""Phase graphs by name, in files, and counted from orders."""
