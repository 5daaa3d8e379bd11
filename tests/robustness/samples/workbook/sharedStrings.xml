<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si><t>id</t></si><si><t>n</t></si><si><r><t>day</t></r></si></sst>
