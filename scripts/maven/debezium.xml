<?xml version="1.0" encoding="UTF-8"?>
<!-- Debezium's PostgreSQL connector, which the tests and the benchmark compare with. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>pgsluice</groupId>
  <artifactId>debezium-jars</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-postgres</artifactId>
      <version>3.7.1.Final</version>
    </dependency>
  </dependencies>
</project>
