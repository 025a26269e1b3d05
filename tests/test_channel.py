"""Chunking, queueing, retransmission and cancellation of the panel's requests."""

import inspect
import threading

import numpy as np
import pytest
from comm.base_comm import BaseComm, CommManager
from fake_page import FakePage, KernelError
from ipykernel.kernelbase import Kernel
from objects import create_small_adata

import metacell_lab as ml
from metacell_lab.runtime import engine
from metacell_lab.session import channel

DETECT = {"job": "detect", "variable": "adata", "options": {"key": "mc"}}


@pytest.fixture
def page():
    page = FakePage(adata=create_small_adata())
    yield page
    page.handler.close()


def test_long_reply_is_split_into_chunks(page, monkeypatch):
    monkeypatch.setattr(channel, "CHUNK_BYTES", 200)
    page.submit(DETECT)
    page.start_request("read_counts", "immediate", cells=np.array([5, 3], np.int32), matrix=None)
    assert page.messages.qsize() > 1
    expected = page.namespace["adata"].X[[5, 3]].data
    np.testing.assert_array_equal(page.receive_value()["values"], expected)


def test_poll_resends_a_dropped_reply_until_it_is_acknowledged(page):
    request_id = page.start_request("get_free_name", "background", stem="adata")
    page.messages.get(timeout=60)  # The IOPub rate limit drops this message.
    page.post_message({"id": request_id, "poll": True})
    assert page.receive_value() == "adata_2"
    page.post_message({"id": request_id, "cancel": True})
    page.post_message({"id": request_id, "poll": True})
    assert page.messages.empty()


def test_cancelled_queued_request_is_not_handled(page):
    request_id = page.start_request("get_free_name", "queued", stem="x")
    page.post_message({"id": request_id, "cancel": True})
    page.channel.resume(request_id)
    assert page.messages.empty()


def test_resume_waits_for_the_last_chunk(page):
    thread = threading.Thread(target=page.channel.resume, args=[1])
    thread.start()
    page.start_request("get_free_name", "queued", stem="x")
    thread.join()
    assert page.receive_value() == "x"


def test_cancelling_a_kernel_job_leaves_the_engine_of_cells_running(page):
    slow_call = DETECT | {"options": {"key": "mc", "rule": "mcrigor", "draws": 100_000}}
    request_id = page.start_request("submit", "background", **slow_call, workers=1, max_non_zeros=0)
    assert "progress" in page.receive_frame()
    assert ml.aggregate(page.namespace["adata"], "mc").n_obs == 12
    process = engine.host.start()
    page.post_message({"id": request_id, "cancel": True})
    with pytest.raises(KernelError):
        page.receive_value()
    assert engine.host.start() is process
    assert len(page.run_job(DETECT)["output"]["membership"]) == 120


def test_keyboard_interrupt_becomes_an_error_reply(page, monkeypatch):
    def raise_interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("metacell_lab.session.handler.Run", raise_interrupt)
    with pytest.raises(KernelError, match="MetacellError: The kernel was interrupted"):
        page.submit(DETECT)


def test_upstream_still_has_the_internals_that_the_channel_overrides():
    assert "comm.handle_msg(msg)" in inspect.getsource(CommManager.comm_msg)
    assert "post_execute" in inspect.getsource(BaseComm.handle_msg)
    assert "_reply_subshell_for" in inspect.getsource(inspect.getmodule(Kernel))
