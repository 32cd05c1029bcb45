"""The model that ipse runs itself: how a first chat goes, and how soon it starts."""
