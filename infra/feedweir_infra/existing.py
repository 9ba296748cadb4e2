"""Checks the resources and principals that a deployment is given, as far as they are known at synth."""

import re

from aws_cdk import ArnFormat, Stack, Token
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms

from feedweir.errors import InvalidInput

PREPARE_TABLE = '"python -m feedweir_infra.prepare_table NAME" readies the table and prints that'


def check_existing(
    stack: Stack, *, key: kms.IKey | None, table: dynamodb.ITable | None, bus: events.IEventBus | None
) -> None:
    regions = {"encryption_key": key and key.env.region, "bus": bus and bus.env.region}
    # An imported table's `env` is its stack's, whatever its ARN says.
    table_arn = table and stack.split_arn(table.table_arn, ArnFormat.SLASH_RESOURCE_NAME)
    for name, region in {**regions, "table": table_arn and table_arn.region}.items():
        if region and known_to_differ(region, stack.region):
            raise InvalidInput(f"it is in {region}, and must be in the stack's {stack.region}", name)
    if key and (hasattr(key, "alias_name") or ":alias/" in key.key_arn):
        raise InvalidInput("give the key itself, since log groups and IAM policies take no alias", "encryption_key")
    if table_arn and table_arn.account and known_to_differ(table_arn.account, stack.account):
        raise InvalidInput(f"it is in account {table_arn.account}, and must be in the stack's {stack.account}", "table")
    if table and not table.table_stream_arn:
        raise InvalidInput(f"give Table.from_table_attributes its table_stream_arn; {PREPARE_TABLE}", "table")


def check_secrets_prefix(prefix: str | None) -> None:
    if prefix is not None and (len(prefix) > 200 or not re.fullmatch(r"(/[A-Za-z0-9_.-]+)+", prefix)):
        raise InvalidInput(f"cannot use {prefix!r}: expected an SSM path, such as /feedweir/news", "secrets_prefix")


def check_same_account(stack: Stack, user: iam.IGrantable, grant: str) -> None:
    """Refuse a principal of another account. No policy on its side can let it in, and an HTTP API has none."""
    # An imported function knows its account, though not its role.
    account = user.grant_principal.principal_account or getattr(getattr(user, "env", None), "account", None)
    if account and known_to_differ(account, stack.account):
        raise InvalidInput(
            f"account {account} is not the stack's; grant this to a role in {stack.account}, and let it assume that",
            grant,
        )


def known_to_differ(one: str, other: str) -> bool:
    """Say whether two accounts or regions differ. A token is not known until the deploy, so it differs from none."""
    return one != other and not (Token.is_unresolved(one) or Token.is_unresolved(other))
