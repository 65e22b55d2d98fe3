"""Measures pgsluice and Debezium on the same servers, in one run."""
