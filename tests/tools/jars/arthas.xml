<!-- A yardstick for the benchmarks. recipes/arthas unpacks it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sandweft.tests</groupId>
  <artifactId>arthas</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>com.taobao.arthas</groupId>
      <artifactId>arthas-packaging</artifactId>
      <version>4.1.5</version>
      <classifier>bin</classifier>
      <type>zip</type>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
