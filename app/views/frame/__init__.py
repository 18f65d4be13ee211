"""What surrounds the pages: rail, menus, status bar and drop targets."""
