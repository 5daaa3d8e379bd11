<testCases xmlns="http://www.omg.org/spec/DMN/20160719/testcase" xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
<testCase id="001" name="Child"><description>A fare</description>
<inputNode name="Age"><value i:type="xsd:decimal">5.0e0</value></inputNode>
<inputNode name="Kind"><value i:type="xsd:string">b</value></inputNode>
<resultNode name="Fare" errorResult="false"><expected><value i:type="xsd:decimal">10</value></expected></resultNode>
<resultNode name="Half"><expected><list><item><component name="a"><value i:nil="true"/></component></item></list></expected></resultNode>
</testCase></testCases>
