"""Throwaway PostgreSQL, Redis, Kafka and Debezium on loopback, for tests, demo and benchmark."""
