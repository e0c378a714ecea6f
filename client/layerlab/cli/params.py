"""`layerlab params`."""

from itertools import pairwise

import click

import layerlab


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(1), required=True)
@click.option("--no-bias", is_flag=True, help="Count layers without biases.")
def command(sizes: tuple[int, ...], no_bias: bool) -> None:
    """Count the parameters of a stack of Linear layers: layerlab params 784 128 64 10"""
    if len(sizes) < 2:
        raise click.UsageError("Give at least two sizes, the input's and the output's, such as: 784 10")
    with layerlab.connect() as lab:
        layers = [layerlab.Linear(inputs, outputs, bias=not no_bias) for inputs, outputs in pairwise(sizes)]
        click.echo(lab.param_count(layers))
