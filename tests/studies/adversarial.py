from engine.encoders.families import OpenEncoder
from engine.jobs import run_to_end
from engine.mitigation.adversarial.inputs import Request
from engine.mitigation.adversarial.sample import write_sample
from engine.mitigation.adversarial.study import debias_adversarially


def sample(folder):
    path = run_to_end(write_sample(folder, n_rows=600))
    text = path.read_text("utf-8").replace("newcomers", "=1+1").replace("group", "<b>x</b>")
    path.write_text(text.replace("yes", "<b>x</b>"), "utf-8")
    request = Request(path, group="<b>x</b>")
    return run_to_end(debias_adversarially(request, OpenEncoder(), alphas=(0.01,)))
