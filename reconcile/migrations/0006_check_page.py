from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reconcile", "0005_corrections"),
    ]

    operations = [
        migrations.AddField(
            model_name="draftfile",
            name="check_page",
            field=models.BinaryField(help_text="If large: as a job last made it.", null=True),
        ),
    ]
