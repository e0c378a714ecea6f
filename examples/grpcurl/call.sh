#!/bin/sh
# Calls ParamCount, Forward and Backward with grpcurl, which learns the schema from the server.
# Start `layerlab-server serve`, then run: sh examples/grpcurl/call.sh [HOST:PORT]
set -eu
address=${1:-127.0.0.1:50051}

call() {
    grpcurl -plaintext -d "$2" "$address" "layerlab.v1.ComputeService/$1"
}

call ParamCount '{"layers": [
    {"linear": {"in_features": 784, "out_features": 128}},
    {"linear": {"in_features": 128, "out_features": 64}},
    {"linear": {"in_features": 64, "out_features": 10}}
]}'

# Linear(3, 2) and a ReLU. The weight is (out_features, in_features), row by row.
layers='[
    {"linear": {"weight": {"shape": [2, 3], "values": [1, 0, -1, 2, 1, 0]}, "bias": {"values": [0.5, 0.5]}}},
    {"activation": {"kind": "ACTIVATION_KIND_RELU"}}
]'

call Forward '{"layers": '"$layers"', "input": {"values": [1, 2, 3]}}'

call Backward '{"layers": '"$layers"', "input": {"values": [1, 2, 3]}, "grad_output": {"values": [1, 1]}}'
