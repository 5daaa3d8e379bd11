openapi: 3.1.0
info:
  title: Shop
  version: '1'
paths: {}
