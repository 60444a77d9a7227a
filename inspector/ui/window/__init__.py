"""The main window, its three columns and its menus."""
