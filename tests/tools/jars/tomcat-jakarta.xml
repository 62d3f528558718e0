<!-- A Tomcat with the jakarta.servlet API. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sandweft.tests</groupId>
  <artifactId>tomcat-jakarta</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.tomcat.embed</groupId>
      <artifactId>tomcat-embed-core</artifactId>
      <version>10.1.34</version>
    </dependency>
  </dependencies>
</project>
