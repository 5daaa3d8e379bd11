@path: '/shop'
service Shop {
  entity Contacts {
    key ID : UUID;
    name   : String(20) @mandatory;
    age    : Integer @assert.range: [0, 120];
    team   : String(20) default 'o''hara';
    stamp  : Timestamp @cds.on.insert: $now @cds.on.update: $now;
  }
}
