"""Collections: users' named lists of footage, kept in the store's folder `work`."""
