"""Shows rows travelling from PostgreSQL to Kafka, on throwaway servers."""
