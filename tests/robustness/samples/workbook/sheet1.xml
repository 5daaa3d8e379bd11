<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><dimension ref="A1:D3"/><sheetData>
<row r="1"><c r="A1" t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c><c t="inlineStr"><is><t>ok</t></is></c></row>
<row r="2"><c r="A2" s="2"><v>17</v></c><c r="B2"><f>1+1</f><v>2.5E3</v></c><c r="C2" s="1"><v>45322</v></c><c r="D2" t="b"><v>1</v></c></row>
<row r="4"><c t="str"><v>a_x000D_b</v></c><c t="e"><v>#N/A</v></c><c t="d"><v>2024-01-31T09:30:00</v></c><c r="D4"><f>A1</f></c></row>
</sheetData></worksheet>
