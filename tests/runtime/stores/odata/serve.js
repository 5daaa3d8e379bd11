// Prints its port once it listens. With `double`, every new contact is stored twice.
const cds = require("@sap/cds");
const app = require("express")();

async function main() {
  const model = (cds.model = cds.compile.for.nodejs(await cds.load("shop.cds")));
  const db = await cds.connect.to("db");
  await cds.deploy("shop.cds").to(db);
  const shop = await cds.serve("Shop").from(model).in(app);
  if (process.argv[2] === "double") shop.after("CREATE", "Contacts", (_, request) => INSERT.into("Shop.Contacts").entries({ name: request.data.name }));
  const server = app.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
}

main();
