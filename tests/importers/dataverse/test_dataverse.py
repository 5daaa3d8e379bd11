from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from purecore.importers import Refused
from tests.support import HEADER, codes_of, invoke
from tests.support.dmn import imported, tag


def metadata(*elements):
    return tag("Edmx", tag("DataServices", tag("Schema", *elements, Namespace="Shop.Model", Alias="shop")))


def entity_type(*properties, name="Order", **attributes):
    return tag("EntityType", *properties, Name=name, **attributes)


def solution(*attributes, option_sets=""):
    entity = tag("entity", tag("attributes", *attributes), Name="new_Loan")
    return tag(
        "ImportExportXml", tag("Entities", tag("Entity", tag("EntityInfo", entity))), tag("optionsets", option_sets)
    )


def attribute(kind, *children, name="f", **facets):
    return tag(
        "attribute", *children, *(tag(key, text) for key, text in {"Type": kind, "LogicalName": name, **facets}.items())
    )


def option_set(*values):
    return tag("optionset", tag("options", *(tag("option", value=str(value)) for value in values)), Name="new_band")


def annotation(term, *children, **value):
    return tag("Annotation", *children, Term=f"Validation.{term}", **value)


@pytest.mark.parametrize(
    ("facets", "children", "expected"),
    [
        ({"Type": "Edm.String", "MaxLength": "15", "Nullable": "false"}, "", "f: String(max=15)"),
        ({"Type": "Edm.String", "MaxLength": "Max"}, "", "f?: String | Null"),
        ({"Type": "Edm.Decimal", "Precision": "5", "Scale": "2"}, "", "Decimal(min=-999.99, max=999.99, scale=2)"),
        ({"Type": "Edm.Decimal", "Precision": "38", "Scale": "0"}, "", f"max={'9' * 38}"),
        ({"Type": "Edm.Decimal", "Scale": "Variable"}, "", "f?: Decimal | Null"),
        ({"Type": "Edm.Byte"}, "", "type Byte = Int(min=0, max=255)"),
        ({"Type": "Edm.Int32"}, annotation("Minimum", annotation("Exclusive"), Int="0"), "Int32(min=1)"),
        ({"Type": "Edm.Double"}, annotation("Maximum", Decimal="2.5"), "Decimal(max=2.5)"),
        ({"Type": "Collection(Edm.Guid)", "Nullable": "false"}, "", "f?: List(Guid) | Null"),
        ({"Type": "shop.Size"}, "", 'type Size = Enum("S", "M")'),
        ({"Type": "Shop.Model.Rights"}, "", 'pattern="^(S|M)(, ?(S|M))*$"'),
        ({"Type": "shop.Part"}, "", "inner?: Part | Null"),
        ({"Type": "shop.Code"}, "", "f?: String(max=3) | Null"),
    ],
)
def test_a_property_keeps_its_facets(facets, children, expected):
    members = tag("Member", Name="S") + tag("Member", Name="M")
    named = [
        tag("EnumType", members, Name="Size"),
        tag("EnumType", members, Name="Rights", IsFlags="true"),
        tag("ComplexType", tag("Property", Name="inner", Type="shop.Part"), Name="Part"),
        tag("TypeDefinition", Name="Code", UnderlyingType="Edm.String", MaxLength="3"),
    ]

    result = imported(metadata(*named, entity_type(tag("Property", children, Name="f", **facets))))

    assert expected in result.text
    assert result.warnings == []


def test_an_entity_inherits_and_its_key_is_required():
    key = tag("Key", tag("PropertyRef", Name="id")) + tag("Property", Name="id", Type="Edm.Date")
    links = tag("NavigationProperty", Name="buyer", Type="shop.Base") + tag(
        "NavigationProperty", Name="all", Type="Collection(shop.Base)"
    )
    document = metadata(entity_type(key, name="Base", Abstract="true"), entity_type(links, BaseType="shop.Base"))

    assert imported(document).text == "entity Order {\n  id: Date\n  buyer?: Any\n}\n"


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (attribute("nvarchar", MaxLength="100", Length="200", RequiredLevel="systemrequired"), "f: String(max=100)"),
        (attribute("nvarchar", MaxLength="100", RequiredLevel="required"), "f?: String(max=100) | Null"),
        (attribute("multiselectpicklist", option_set(7, 8)), "^(?:7|8)(?:, ?(?:7|8))*$"),
        (attribute("int", MinValue="0", MaxValue="2147483647"), "f?: Int32(min=0) | Null"),
        (attribute("money", MinValue="0", MaxValue="1E+3", Accuracy="2"), "Decimal(min=0, max=1000, scale=2)"),
        (attribute("money", Accuracy="2", AccuracySource="2"), "f?: Decimal | Null"),
        (attribute("datetime", Behavior="2", Format="date"), "f?: Date | Null"),
        (attribute("datetime", Behavior="1", Format="date"), "f?: DateTime | Null"),
        (attribute("picklist", option_set(7, 8)), "type new_band = Enum(7, 8)"),
        (attribute("picklist", OptionSetName="new_band"), "type new_band = Enum(1, 2)"),
        (attribute("multiselectpicklist", OptionSetName="new_band"), "List(new_band, unique=true)"),
        (attribute("lookup"), "f?: Guid | Null"),
    ],
    ids=range(12),
)
def test_a_solution_keeps_lengths_ranges_and_option_sets(column, expected):
    result = imported(solution(column, option_sets=option_set(1, 2)))

    assert expected in result.text
    assert result.warnings == []


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (solution(attribute("picklist", OptionSetName="elsewhere")), "does not list the option set `elsewhere`"),
        (solution(attribute("hologram")), "The type `hologram` of `f` is not known"),
        (solution(attribute("int", MinValue="5", MaxValue="1")), "The minimum here is above the maximum"),
        (solution(attribute("nvarchar", MaxLength="ten")), "`MaxLength` is `ten`"),
        (metadata(entity_type(tag("Property", Name="f", Type="other.T"))), "The type `other.T` of `f` is not known"),
        (metadata(entity_type(tag("Property", Name="f", Type="Edm.Date"), BaseType="other.T")), "base type `other.T`"),
    ],
    ids=range(6),
)
def test_what_cannot_be_checked_draws_a_warning(document, cause):
    [warning] = imported(document).warnings

    assert warning.startswith("W5201")
    assert cause in warning


def test_a_solution_sharpens_the_metadata_given_with_it():
    loose = [tag("Property", Name=name, Type="Edm.String") for name in ("f", "g")]

    text = imported(solution(attribute("nvarchar", MaxLength="4")), metadata(entity_type(*loose, name="new_loan"))).text

    assert text == "entity new_loan {\n  f?: String(max=4) | Null\n  g?: String | Null\n}\n"


def test_only_keeps_some_entities_and_just_their_types():
    def having(type, name):
        return entity_type(tag("Property", Name="odd ` name", Type=type), name=name)

    document = metadata(having("Edm.Guid", "Order"), having("other.T", "Person"))

    result = imported(document, only=("ord*",))

    assert (result.text.count("entity "), result.text.count("type "), result.warnings) == (1, 1, [])
    with pytest.raises(Refused, match="Did you mean `Person`"):
        imported(document, only=("Persn",))
    with pytest.raises(Refused, match="describes no entity"):
        imported(metadata())


@pytest.mark.parametrize(("saved", "is_clean"), [("f = 2", True), ("f = 3", False), ("g = 2", False), ("n = n", False)])
def test_saves_are_checked_against_the_schema(saved, is_clean):
    library = imported(solution(attribute("picklist", option_set(1, 2)), attribute("int", name="n", MaxValue="8"))).text
    flow = f"flow F(n: Int(min=0, max=9)) {{\n start A\n terminal B\n A -> B: go {{ save new_loan({saved}) }}\n}}\n"

    assert (codes_of(f"{HEADER}unit F\n{library}{flow}") == []) == is_clean


def test_every_file_of_the_corpus_imports_whole_and_checks_clean(corpus):
    paths = sorted((corpus / "dataverse").glob("*.xml"))

    assert paths
    for path in paths:
        result = invoke("import", path)
        assert (result.exit_code, result.stderr, codes_of(result.stdout)) == (0, "", [])
        root = ElementTree.parse(path)
        columns = [each.get("Name") for each in root.iterfind(".//{*}EntityType/{*}Property")]
        columns += [each.text for each in root.iterfind(".//attributes/attribute/LogicalName")]
        fields = {line.partition(":")[0].strip(" `?") for line in result.stdout.splitlines()}
        assert columns
        assert set(columns) <= fields


def test_a_solution_that_is_still_zipped_is_refused_with_what_to_do(tmp_path):
    with ZipFile(tmp_path / "loans.zip", "w") as archive:
        archive.writestr("customizations.xml", tag("ImportExportXml"))

    result = invoke("import", tmp_path / "loans.zip")

    assert result.exit_code == 2
    assert "unpack and import `customizations.xml`" in result.stderr
