"""A script for the test endpoint that follows OpenAI's published Files and Batch protocol."""

import json
import time

from aiohttp import web

from tests.support.endpoint import completion, echo, error


def answered(request):
    return {
        "response": {"status_code": 200, "body": completion(echo(request["body"]))},
        "error": None,
    }


class BatchService:
    """Batches stay in progress while `held`. `outcome(requests)` gives a status and the results."""

    def __init__(self):
        self.files, self.batches = {}, {}
        self.held = False
        self.failure = {"code": "invalid_request", "message": "The file is not valid"}
        self.after_create = lambda batch: batch
        self.outcome = lambda requests: ("completed", [answered(each) for each in requests])

    @property
    def submitted(self):
        return [self._requests(batch) for batch in self.batches.values()]

    async def __call__(self, body, request):
        match request.method, request.path.removeprefix("/v1/").split("/"):
            case "POST", ["files"]:
                form = await request.post()
                assert (form["purpose"], form["file"].filename[-6:]) == ("batch", ".jsonl")
                return {"id": self._add_file(form["file"].file.read())}
            case "POST", ["batches"]:
                return self.after_create(self._create(body))
            case "GET", ["batches"]:  # One a page, to exercise paging.
                listed = list(self.batches)[::-1]
                start = listed.index(request.query["after"]) + 1 if "after" in request.query else 0
                page = [self.batches[name] for name in listed[start : start + 1]]
                return {"data": page, "has_more": start + 1 < len(listed)}
            case "GET", ["batches", name]:
                return self._progress(self.batches[name])
            case "GET", ["files", name, "content"]:
                return web.Response(body=self.files[name])
        return error(404)

    def _add_file(self, content):
        name = f"file-{len(self.files)}"
        self.files[name] = content
        return name

    def _requests(self, batch):
        return [json.loads(line) for line in self.files[batch["input_file_id"]].splitlines()]

    def _create(self, body):
        batch = body | {
            "id": f"batch-{len(self.batches)}",
            "status": "in_progress",
            "created_at": int(time.time()),
        }
        requests = self._requests(batch)
        assert body["completion_window"] == "24h"
        assert {(each["method"], each["url"]) for each in requests} == {("POST", body["endpoint"])}
        assert len({each["custom_id"] for each in requests}) == len(requests)
        self.batches[batch["id"]] = batch
        return batch

    def _progress(self, batch):
        if batch["status"] == "in_progress" and not self.held:
            requests = self._requests(batch)
            batch["status"], results = self.outcome(requests)
            lines = {"output_file_id": [], "error_file_id": []}
            for request, result in zip(requests, results, strict=False):
                good = (result["response"] or {}).get("status_code") == 200
                line = json.dumps({"custom_id": request["custom_id"], **result})
                lines["output_file_id" if good else "error_file_id"].insert(0, line)
            batch |= {
                key: self._add_file("\n".join(each).encode()) for key, each in lines.items() if each
            }
            if batch["status"] == "failed":
                batch["errors"] = {"data": [self.failure]}
        return batch
