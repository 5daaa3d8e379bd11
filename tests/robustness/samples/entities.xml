<edmx:Edmx xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx" Version="4.0"><edmx:DataServices>
<Schema xmlns="http://docs.oasis-open.org/odata/ns/edm" Namespace="S" Alias="s">
<EnumType Name="Tier"><Member Name="gold" Value="1"/></EnumType>
<ComplexType Name="Place"><Property Name="zip" Type="Edm.String" MaxLength="8"/></ComplexType>
<EntityType Name="base" Abstract="true"><Key><PropertyRef Name="id"/></Key><Property Name="id" Type="Edm.Guid" Nullable="false"/></EntityType>
<EntityType Name="loan" BaseType="s.base"><Property Name="sum" Type="Edm.Decimal" Precision="9" Scale="2"/>
<Property Name="tier" Type="S.Tier"/><Property Name="at" Type="Collection(S.Place)"/></EntityType>
</Schema></edmx:DataServices></edmx:Edmx>
