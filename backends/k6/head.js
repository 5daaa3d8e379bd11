// Load and stress tests, written by `purecore export k6`. Change the suite, not this file.
//
//   PURECORE_TARGET=ADDRESS k6 run --address= SCRIPT
//
// Also set the variables that PLAN lists under "environment". What it lists under "caveats" differs from `purecore run`.

import { check, sleep } from "k6";
import hashes from "k6/crypto";
import encoding from "k6/encoding";
import execution from "k6/execution";
import http from "k6/http";
import { Counter, Rate, Trend } from "k6/metrics";

const TIMEOUT_SECONDS = 10;

// A number that JavaScript would round is kept as text, under a key that no field has.
const DIGITS = "\0digits";
const exact = (text) => ({ [DIGITS]: text });
