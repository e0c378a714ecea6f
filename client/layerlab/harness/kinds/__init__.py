"""Each kind of exercise's way of being called: which values its functions may take, and where its results show."""
