<!-- Real input: the Groovy that runs on Java 8 to 25. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sandweft.tests</groupId>
  <artifactId>groovy</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.groovy</groupId>
      <artifactId>groovy</artifactId>
      <version>4.0.32</version>
    </dependency>
  </dependencies>
</project>
