"""What people read: terminal tables, exported tables and the HTML report."""
