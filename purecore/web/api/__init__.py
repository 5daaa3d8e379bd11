"""The JSON API. Its routes and models are public, and the OpenAPI document is made from them."""
