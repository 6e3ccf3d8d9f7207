from django.urls import include, path
from rest_framework.routers import SimpleRouter

from evals import api
from evals.views import arm, board, cycles, grades, history, overruling, second_opinions, settings

router = SimpleRouter()
router.register("grades", api.Grades)
router.register("answer-keys", api.AnswerKeys)
router.register("model-calls", api.ModelCalls)

urlpatterns = [
    path("evals/", board.board, name="evals"),
    path("evals/history/", history.runs, name="evals_history"),
    path("evals/cycles/", cycles.cycles, name="evals_cycles"),
    path("evals/keys/", cycles.keys, name="evals_keys"),
    path("evals/overruled/", overruling.overruled, name="evals_overruled"),
    path("evals/overruled/decisions/", overruling.decisions, name="evals_decisions"),
    path("evals/shadow/", settings.shadow, name="evals_shadow"),
    path("evals/second-opinions/", second_opinions.second_opinions, name="evals_second_opinions"),
    path("evals/corpora/<slug:corpus>/", board.board, name="evals_corpus"),
    path("evals/corpora/<slug:corpus>/<slug:arm>/", arm.arm, name="evals_arm"),
    path("evals/corpora/<slug:corpus>/<slug:arm>/<slug:pack>/", arm.pack, name="evals_pack"),
    path("cycles/<int:cycle_id>/grades/", grades.grades, name="cycle_grades"),
    path("cycles/<int:cycle_id>/key/", grades.key, name="cycle_key"),
    path("grades/<int:grade_id>/", grades.grade, name="grade"),
    path("runs/<int:run_id>/ask/", grades.ask, name="run_ask"),
    path("settings/hosted-model/", settings.hosted_model, name="settings_hosted"),
    path("settings/hosted-model/off/", settings.turn_off, name="settings_hosted_off"),
    path("api/v1/", include((router.urls, "evals_api"))),
]
