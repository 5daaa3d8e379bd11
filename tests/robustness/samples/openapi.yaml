openapi: 3.0.3
info: {title: Shop, version: "1"}
security: [{key: []}]
paths:
  /pets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer, format: int64}}]
    put:
      operationId: putPet
      parameters: [{name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: &cat {$ref: "#/components/schemas/Cat"}}}}
        4XX: {description: Refused}
components:
  securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}
  schemas:
    Pet: {oneOf: [*cat, {$ref: "#/components/schemas/Dog"}], discriminator: {propertyName: kind}}
    Cat: {type: object, required: [kind], properties: {kind: {type: string}, born: {type: string, format: date, nullable: true}}}
    Dog: {allOf: [*cat, {properties: {kg: {type: number, minimum: 0, exclusiveMinimum: true, readOnly: true}}}]}
