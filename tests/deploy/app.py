"""The root app's stack as the emulator gets it: bundles for this machine, and queues subscribed to its bus."""

from aws_cdk import App, CfnOutput
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sqs as sqs

from feedweir_infra import Target
from feedweir_infra.app import from_context
from tests.deploy.tools import emulator_python_version

CONSUMERS = {"Everything": {"initial": True}, "News": {"tags": ["news"]}, "Watching": {"watches": ["products"]}}


def main():
    app = App(context={"api_keys": "on"})
    feedweir = from_context(app, Target.host(emulator_python_version()))
    stack = feedweir.node.scope

    outputs = {}
    for name, wanted in CONSUMERS.items():
        queue = sqs.Queue(stack, name)
        outputs[f"{name}Queue"] = queue.queue_url
        outputs[f"{name}DeadLetters"] = feedweir.subscribe(queue, **wanted).dead_letters.queue_url

    operator = iam.Role(stack, "Operator", assumed_by=iam.AccountRootPrincipal())
    feedweir.grant_cli(operator)
    outputs["OperatorRole"] = operator.role_arn

    for name, grant in {"Reader": feedweir.grant_read, "Admin": feedweir.grant_admin}.items():
        role = iam.Role(stack, name, assumed_by=iam.AccountRootPrincipal())
        grant(role)
        outputs[f"{name}Role"] = role.role_arn

    parts = {"dispatcher": feedweir.dispatcher, "announcer": feedweir.announcer, "api": feedweir.api}
    for name, part in (parts | feedweir.workers).items():
        outputs[f"{name.title()}Function"] = part.function.function_name
    for key, value in outputs.items():
        CfnOutput(stack, key, value=value)
    _spell_out_batch_actions(stack)
    app.synth()


def _spell_out_batch_actions(stack):
    """Add sqs:SendMessageBatch and the like, which ministack wants granted. On AWS the plain actions cover them."""
    batched = {"sqs:SendMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility"}
    for policy in (each for each in stack.node.find_all() if isinstance(each, iam.CfnPolicy)):
        document = stack.resolve(policy.policy_document)
        for statement in document["Statement"]:
            actions = [statement["Action"]] if isinstance(statement["Action"], str) else statement["Action"]
            statement["Action"] = actions + [f"{action}Batch" for action in actions if action in batched]
        policy.policy_document = document


if __name__ == "__main__":
    main()
