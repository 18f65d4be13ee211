from handful.app.views.classify.page import ClassifyPage

ReviewPage = ClassifyPage
