<ImportExportXml><Entities><Entity><Name>new_Loan</Name><EntityInfo><entity Name="new_Loan">
<LocalizedNames><LocalizedName description="Loan"/></LocalizedNames><attributes>
<attribute PhysicalName="Id"><Type>primarykey</Type><RequiredLevel>systemrequired</RequiredLevel></attribute>
<attribute><Type>nvarchar</Type><LogicalName>a</LogicalName><MaxLength>20</MaxLength></attribute>
<attribute><Type>int</Type><Name>b</Name><MinValue>-1.5</MinValue><MaxValue>1E3</MaxValue></attribute>
<attribute><Type>money</Type><Name>c</Name><MinValue>0.25</MinValue><MaxValue>9</MaxValue><Accuracy>2</Accuracy></attribute>
<attribute><Type>datetime</Type><Name>d</Name><Behavior>2</Behavior></attribute>
<attribute><Type>multiselectpicklist</Type><Name>e</Name><OptionSetName>band</OptionSetName></attribute>
</attributes></entity></EntityInfo></Entity></Entities>
<optionsets><optionset Name="band"><options><option value="1"><labels><label description="Low"/></labels></option>
<option value="2"/></options></optionset></optionsets></ImportExportXml>
