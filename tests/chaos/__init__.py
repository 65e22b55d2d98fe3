"""Random faults on real servers, and an audit of what was delivered through them."""
