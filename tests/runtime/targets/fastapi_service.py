"""An ordinary FastAPI service, which knows nothing of what tests it: `python fastapi_service.py PORT`."""

import os
import secrets
import sys
import uuid
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Header, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

EMAIL = r"^[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@([A-Za-z0-9-]+\.)+[A-Za-z]+$"

app = FastAPI()
tokens, users, answered = set(), {}, {}


class Login(BaseModel):
    user: str
    password: str


class NewUser(BaseModel, strict=True):
    name: str = Field(min_length=1, max_length=80)
    email: str = Field(max_length=254, pattern=EMAIL)
    age: int = Field(ge=18, le=120)


async def signed_in(credentials: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]):
    if credentials.credentials not in tokens:
        raise HTTPException(401)


@app.post("/login")
async def log_in(login: Login):
    if (login.user, login.password) != (os.environ["TEST_USER"], os.environ["TEST_PASSWORD"]):
        raise HTTPException(401)
    tokens.add(token := secrets.token_urlsafe())
    return {"token": token}


@app.post("/users", status_code=201, dependencies=[Depends(signed_in)])
async def create_user(user: NewUser, idempotency_key: Annotated[str, Header()]):
    if idempotency_key not in answered:
        if any(known["email"] == user.email for known in users.values()):
            raise HTTPException(409)
        id = str(uuid.uuid4())
        users[id] = answered[idempotency_key] = {"id": id, **user.model_dump()}
    return answered[idempotency_key]


@app.get("/users/{id}", dependencies=[Depends(signed_in)])
async def get_user(id: str):
    if id not in users:
        raise HTTPException(404)
    return users[id]


@app.delete("/users/{id}", status_code=204, dependencies=[Depends(signed_in)])
async def delete_user(id: str):
    if users.pop(id, None) is None:
        raise HTTPException(404)


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
