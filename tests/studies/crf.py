from engine.amplification.crf.request import Request
from engine.amplification.crf.sample import write_sample
from engine.amplification.crf.study import train_crf
from engine.encoders.families import OpenEncoder
from engine.jobs import run_to_end


def sample(folder):
    path = run_to_end(write_sample(folder, n_rows=800))
    text = path.read_text("utf-8").replace("woman", "=1+1").replace("group", "<b>x</b>")
    path.write_text(text.replace(",man,", ",<b>x</b>,").replace("street", "=1+1 x"), "utf-8")
    return run_to_end(train_crf(Request(path, group="<b>x</b>"), OpenEncoder()))
