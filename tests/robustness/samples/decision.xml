<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" name="Fares" namespace="fares">
<itemDefinition name="tKind"><typeRef>string</typeRef><allowedValues><text>"a","b"</text></allowedValues></itemDefinition>
<inputData id="i" name="Age"><variable name="Age" typeRef="number"/></inputData>
<inputData id="k" name="Kind"><variable name="Kind" typeRef="tKind"/></inputData>
<decision id="d" name="Fare"><variable name="Fare" typeRef="number"/>
<informationRequirement><requiredInput href="#i"/></informationRequirement>
<informationRequirement><requiredInput href="#k"/></informationRequirement>
<decisionTable hitPolicy="COLLECT" aggregation="SUM">
<input><inputExpression typeRef="number"><text>Age</text></inputExpression></input>
<input><inputExpression typeRef="tKind"><text>Kind</text></inputExpression></input><output/>
<rule><inputEntry><text>[4..65),&gt;99</text></inputEntry><inputEntry><text>not("a")</text></inputEntry><outputEntry><text>Age*2</text></outputEntry></rule>
</decisionTable></decision>
<decision id="e" name="Half"><variable name="Half"/><informationRequirement><requiredDecision href="#d"/></informationRequirement>
<literalExpression><text>if Fare &gt; 3 and Fare in (1..9] then decimal(Fare / 2, 1) else -1 ** 2</text></literalExpression></decision>
</definitions>
