<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars that `make test-engines` adds to Spark's and Flink's own. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>engines</groupId>
  <artifactId>engine-jars</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>2.8</version>
        <configuration>
          <artifactItems>
            <artifactItem>
              <groupId>org.apache.paimon</groupId><artifactId>paimon-spark-4.0_2.13</artifactId><version>2.1.0</version>
            </artifactItem>
            <artifactItem>
              <groupId>org.apache.paimon</groupId><artifactId>paimon-flink-2.2</artifactId><version>2.1.0</version>
            </artifactItem>
            <!-- For Hadoop's client, which Flink borrows from Spark. -->
            <artifactItem>
              <groupId>commons-logging</groupId><artifactId>commons-logging</artifactId><version>1.1.3</version>
            </artifactItem>
            <!-- For the oracle's adapter to the vector index library. -->
            <artifactItem>
              <groupId>net.java.dev.jna</groupId><artifactId>jna</artifactId><version>5.14.0</version>
            </artifactItem>
          </artifactItems>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
